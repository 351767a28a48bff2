site_name: Centroidal
site_description: Fast, exact center-based clustering
strict: true
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
extra_css: [site.css]
hooks: [docs/site_hooks.py]
markdown_extensions: [pymdownx.superfences, pymdownx.highlight: { noclasses: true }]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            inherited_members: true
            merge_init_into_class: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
            filters: ["!^_"]
nav:
  - index.md
  - gallery.md
  - Methods: [choosing-a-method.md, kmeans.md, kcenter.md, geometry.md]
  - Ways in: [command.md, playground.md, plots.md, saving.md, from-scikit-learn.md]
  - Scale: [scaling.md, gpu.md, performance.md]
  - Reference: [api.md, exactness.md, architecture.md, CONTRIBUTING.md, CHANGELOG.md]
