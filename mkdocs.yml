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
  - first-study.md
  - notebook.md
  - examples.md
  - Choosing a design: [Protocols: designs.md, advice.md, ratings.md, annotation.md, items.md, conditions.md, questions.md, incentives.md]
  - Recruiting: [planning.md, analysis-plan.md, rehearsal.md, pilot.md, recruiting.md, running.md]
  - Reading results: [results.md, exports.md, scoring.md]
  - Bringing your own: [data.md, your-own.md, python.md]
  - Deploying: [A server: deploying.md, serving.md, workers.md, devices.md, containers.md]
  - Reference: [reference.md, commands.md, study-file.md, api.md]
  - Methods: [methods.md, language-models.md, proto-lm.md, mrd.md, training.md, benchmarks.md]
  - architecture.md
