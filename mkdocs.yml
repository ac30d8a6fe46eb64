site_name: editlearn
site_description: Edit distances with costs learned from your data
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [manual/hooks.py]
exclude_docs: "*.py"
extra_css: [site.css]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # or each page would fetch its fonts
  features: [content.code.copy, navigation.footer, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

plugins:
  - search:
      separator: '[\s\-_,.:=()\[\]"`/]+'

markdown_extensions:
  - attr_list
  - def_list
  - pymdownx.highlight
  - pymdownx.superfences: {preserve_tabs: true}
  - toc: {permalink: true}

nav:
  - README.md
  - install.md
  - Guides:
      - tutorials/names.md
      - tutorials/barcodes.md
      - tutorials/dna.md
      - tutorials/handwriting.md
      - tutorials/xml.md
      - tutorials/linking.md
      - tutorials/sparse.md
      - tutorials/vectors.md
  - Concepts:
      - distances.md
      - trees.md
      - documents.md
      - learning.md
      - correcting.md
      - probabilities.md
      - evaluation.md
      - similarity.md
      - tasks.md
      - vectors.md
      - scale.md
  - Reference:
      - Commands: options.md
      - command.md
      - API:
          - All names: api.md
          - api/distances.md
          - api/items.md
          - api/metrics.md
          - api/classifiers.md
          - api/tasks.md
          - api/files.md
          - api/plot.md
          - api/vectors.md
          - api/bounds.md
          - api/errors.md
      - formats.md
      - limits.md
      - combinations.md
      - data/README.md
      - CHANGELOG.md
  - benchmarks.md
  - For contributors:
      - architecture.md
      - algorithms.md
      - kernels.md
      - model-format.md
