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

extra_css: [assets/manual.css]

extra:
  # The offline plugin fetches a polyfill from the web, unless it has one of this name.
  polyfills: [assets/iframe-worker.js]

plugins:
  - offline
  - search:
      # A single dash does not end a word, so that a flag is one word.
      separator: '[\s,;:=()\[\]{}"`/]+|--|\.(?!\d)'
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
  - Install and first run:
      - Install: index.md
      - tutorial.md
  - Fit and read rules:
      - tree.md
      - evaluation.md
      - backtests.md
      - report.md
      - blend.md
  - Work out costs:
      - costs.md
      - class-shares.md
      - compare.md
  - Budgets and constraints:
      - constraints.md
      - credit-example.md
  - Use your own model:
      - any-model.md
      - policy.md
  - Ship it:
      - export.md
      - reasons.md
      - model-file.md
      - large-data.md
  - Monitor it:
      - monitoring.md
      - bank-example.md
  - ROC analysis:
      - roc.md
      - tree-hull.md
      - figures.md
  - The papers:
      - ferri-2002.md
      - ciraco-2005.md
      - training-costs.md
  - Reference:
      - commands.md
      - files.md
      - cost-files.md
      - json.md
      - reference.md
      - moving.md
      - methods.md
      - benchmarks.md
      - architecture.md
