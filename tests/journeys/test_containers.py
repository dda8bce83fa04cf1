"""docker-compose.yml as Compose reads it, and its commands run here. No image is built."""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import tiny
from tests.support.installation import ROOT, Installation, free_port, query, wait_until
from tests.support.scripted import Page
from tests.support.servers import Server, postgres_server, program

SECRETS = ["POSTGRES_PASSWORD", "REDIS_PASSWORD", "SECONDGUESS_SECRET_KEY"]


def compose(given, *options, **variables):
    variables |= {name: secrets.token_hex(24) for name in given}
    return subprocess.run(
        [program("docker-compose"), "--env-file", os.devnull, *options, "config", "--format=json"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"]} | variables,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    result = compose(set(SECRETS) - {missing})
    assert result.returncode
    assert missing in result.stderr


def test_gpus_are_asked_for_only_by_their_profile_and_only_the_web_is_published():
    plain, with_gpus = (
        json.loads(compose(SECRETS, *options).stdout)["services"]
        for options in ([], ["--profile", "gpu"])
    )
    assert set(plain) == set(with_gpus) - {"gpu-worker"} == {"web", "worker", "postgres", "redis"}
    (devices,) = with_gpus["gpu-worker"]["deploy"]["resources"]["reservations"]["devices"]
    assert devices["capabilities"] == ["gpu"]
    ports = [(name, p["host_ip"]) for name, s in with_gpus.items() for p in s.get("ports", [])]
    assert ports == [("web", "127.0.0.1")]
    assert all(service["healthcheck"]["test"] for service in with_gpus.values())


def test_the_domain_is_all_that_the_https_profile_needs():
    def services(**variables):
        return json.loads(compose(SECRETS, "--profile", "https", **variables).stdout)["services"]

    live = services(SECONDGUESS_DOMAIN="study.example.org", SECONDGUESS_URL="http://earlier")
    assert live["web"]["environment"]["SECONDGUESS_URL"] == "https://study.example.org"
    caddy, caddyfile = live["caddy"], ROOT / "Caddyfile"
    assert set(caddy["environment"]) == set(re.findall(r"\{\$(\w+)", caddyfile.read_text()))
    assert caddy["environment"]["SECONDGUESS_DOMAIN"] == "study.example.org"
    assert {port["published"] for port in caddy["ports"]} == {"80", "443"}
    assert {volume["target"]: volume["source"] for volume in caddy["volumes"]} == {
        "/etc/caddy/Caddyfile": str(caddyfile),
        "/data": "certificates",
    }

    unnamed = services(SECONDGUESS_URL="https://elsewhere.example.org")
    assert unnamed["web"]["environment"]["SECONDGUESS_URL"] == "https://elsewhere.example.org"
    # Compose prints a literal dollar sign doubled.
    command = [word.replace("$$", "$") for word in unnamed["caddy"]["command"]]
    refused = subprocess.run(command, env={"PATH": os.defpath}, capture_output=True, text=True)
    assert "SECONDGUESS_DOMAIN: put it in .env" in refused.stderr


def test_the_image_is_given_everything_that_the_wheel_holds():
    let_in = set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    package_data = (ROOT / "pyproject.toml").read_text().partition("package-data]")[2]
    assert let_in >= set(re.findall(r'^  "(\w+)/', package_data, re.MULTILINE)) > {"apps", "ml"}


def test_the_services_commands_become_healthy_and_build_a_study(tmp_path, backbone):
    text = compose(SECRETS, "--profile", "gpu").stdout
    login = json.loads(text)["services"]["postgres"]["environment"]
    with ExitStack() as stack:
        user = login["POSTGRES_USER"]
        postgres = stack.enter_context(postgres_server(user, login["POSTGRES_PASSWORD"]))
        query(postgres.url, f"CREATE DATABASE {user}")
        # What a container has to itself, a process here must share.
        ports = {"5432": postgres.port, "6379": free_port(), "8000": free_port()}
        text = re.sub(r"\b(5432|6379|8000)\b", lambda port: str(ports[port[0]]), text)
        text = re.sub(r"(?<=@)(postgres|redis)(?=:)|0\.0\.0\.0", "127.0.0.1", text)
        services = json.loads(text)["services"]
        folders = [Path(sys.executable).parent, Path(program("pg_isready")).parent]
        path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])

        def site(name):
            variables = {k: v for k, v in services[name]["environment"].items() if v is not None}
            return Installation(tmp_path, ["secondguess"], PATH=path, **variables)

        def own(name, words):
            return [word.replace("/tmp/", f"{tmp_path}/{name}-") for word in words]

        def is_healthy(name):
            kind, *check = own(name, services[name]["healthcheck"]["test"])
            options = {"shell": kind == "CMD-SHELL", "env": site(name).env, "capture_output": True}
            return subprocess.run(check, **options).returncode == 0

        ours = ["web", "worker", "gpu-worker"]
        assert not any(map(is_healthy, ["redis", *ours]))
        command = [program("redis-server"), *services["redis"]["command"][1:]]
        stack.enter_context(Server(ports["6379"], *command, "--bind", "127.0.0.1"))
        for name in ours:
            first, *arguments = own(name, services[name]["command"])
            assert first == "secondguess"
            stack.enter_context(site(name).running(*arguments))
        wait_until(lambda: all(map(is_healthy, services)))

        study = tiny.write_study(tmp_path, backbone, model={"kind": "huggingface"})
        built = site("web").json("study", "build", study, "--open")
        page = Page(f"http://127.0.0.1:{ports['8000']}{built['join_path']}").submit().submit()
        assert "Text 1 of 4" in page.source

        postgres.stop()
        try:
            wait_until(lambda: not any(map(is_healthy, ["postgres", "web"])))
        finally:
            postgres.start()
        wait_until(lambda: is_healthy("web"))
