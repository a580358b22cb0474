site_name: cognorm
site_description: Norms for cognitive tests
use_directory_urls: false  # so that the pages also open straight from a folder
strict: true

theme:
  name: material
  font: false  # web fonts would come from the network
  features: [content.code.copy, navigation.sections]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_heading: true
            show_source: false

nav:
  - Start: index.md
  - The app: app.md
  - Without Python: standalone.md
  - For authors of norms:
      - From controls to a paper: tutorial-author.md
      - Comparison, report and figures: report.md
      - Tables for a paper or manual: tables.md
      - Reliability: reliability.md
      - The two papers: papers.md
      - Coming from R: coming-from.md
  - For clinicians:
      - Reading one patient's scores: tutorial-clinician.md
      - One page for all published norms: library-page.md
      - Published norms: published-norms.md
      - Typing in a paper's norms: typing-norms.md
      - One battery from several norms: combining.md
      - Profiles: profile.md
      - Classification rules: criteria.md
      - Languages: languages.md
  - For data managers:
      - Norms for a cohort: tutorial-cohort.md
      - Scoring and lookup tables: scoring.md
      - Data files: files.md
  - Reference:
      - The study file: study-file.md
      - Python API: reference.md
      - Methods: methods.md
      - The norm file: norm-file.md
      - Benchmarks: benchmarks.md
      - Development: development.md
