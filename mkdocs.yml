site_name: nbest-combiner
hooks: [scripts/site_hooks.py]
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another site
extra_css: [site.css]
markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [scripts/site_hooks.py:PublicSignatures]
            heading_level: 3
            show_root_toc_entry: false
            show_source: false
            show_root_full_path: false
            show_labels: false
            show_attribute_values: false
            show_bases: false
            merge_init_into_class: true
            separate_signature: true
nav:
  - Home: index.md
  - Guides:
      - combining.md
      - quality.md
      - samples.md
      - reranking.md
      - llm.md
      - documents.md
      - serving.md
      - significance.md
  - The paper's toolkit: [experiment.md, decoders.md, arabic.md]
  - Reference: [formats.md, methods.md, stored-files.md, api.md]
  - Measurements: [results.md, speed.md]
  - For maintainers: [architecture.md]
