# One image for the web server and the workers. On Linux, pip's torch brings CUDA's libraries.
FROM python:3.11-slim-bookworm

# Figures need this font to draw Chinese, Japanese and Korean names.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-noto-cjk \
    && rm -r /var/lib/apt/lists/*

RUN useradd --create-home --uid 1000 secondguess && install -d -o secondguess /data

COPY . /tmp/source
RUN --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /tmp/source/constraints.txt "/tmp/source[hub,s3]" && rm -r /tmp/source

USER secondguess
WORKDIR /data
ENV SECONDGUESS_HOME=/data/home HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["secondguess", "serve", "--host", "0.0.0.0", "--port", "8000"]
