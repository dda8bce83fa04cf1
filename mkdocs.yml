site_name: secondguess
site_description: Run human studies of a model's explanations.
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # The pages load nothing from other sites.
  features: [content.code.copy, navigation.footer]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

nav:
  - index.md
  - Tutorials:
      - first-study.md
      - notebook.md
  - How-to guides:
      - Start a study:
          - builder.md
          - examples.md
          - projects.md
      - Add data and a model:
          - data.md
          - items.md
          - your-own.md
          - training.md
          - language-models.md
      - Design the study:
          - designs.md
          - advice.md
          - ratings.md
          - annotation.md
          - conditions.md
          - questions.md
          - incentives.md
      - Check it before you pay:
          - planning.md
          - analysis-plan.md
          - rehearsal.md
          - pilot.md
      - Collect and score answers:
          - recruiting.md
          - running.md
          - scoring.md
      - Run a server:
          - deploying.md
          - serving.md
          - workers.md
          - devices.md
          - containers.md
  - Explanation:
      - results.md
      - methods.md
      - proto-lm.md
      - mrd.md
      - benchmarks.md
      - architecture.md
  - Reference:
      - study-file.md
      - commands.md
      - exports.md
      - python.md
      - api.md
      - reference.md
