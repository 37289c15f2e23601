site_name: costhull
site_description: The cheapest decisions from a table and a cost matrix.
use_directory_urls: false

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: null
            extensions: [tools/docstrings.py]
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

validation:
  omitted_files: warn
  anchors: warn

nav:
  - Home: index.md
  - Start:
      - tutorial.md
      - costs.md
      - credit-example.md
      - bank-example.md
      - moving.md
  - Tasks:
      - evaluation.md
      - backtests.md
      - monitoring.md
      - report.md
      - constraints.md
      - class-shares.md
      - any-model.md
      - policy.md
      - training-costs.md
      - compare.md
      - roc.md
      - tree-hull.md
      - figures.md
      - reasons.md
      - export.md
      - large-data.md
  - Reference:
      - tree.md
      - forest.md
      - blend.md
      - files.md
      - cost-files.md
      - model-file.md
      - commands.md
      - reference.md
  - Background:
      - benchmarks.md
      - ferri-2002.md
      - ciraco-2005.md
      - architecture.md
