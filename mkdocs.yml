site_name: trefliki
site_description: A Ludo environment for reinforcement learning, with a known right answer
strict: true
hooks: [docs/site_hooks.py]
exclude_docs: "*.py"
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, examples]
extra_css: [site.css]
use_directory_urls: false

# Without web fonts or a repo_url, the pages load nothing from elsewhere.
theme:
  name: material
  font: false
  favicon: game.gif
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    primary: red
extra:
  generator: false

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 4

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_section_style: list
            docstring_options:
              returns_named_value: false
              returns_multiple_items: false
            filters: ["!^_"]
            heading_level: 3
            line_length: 60
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

validation:
  nav:
    omitted_files: warn
  links:
    anchors: warn
    unrecognized_links: warn
not_in_nav: /examples/

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - The game:
      - The environment: environments.md
      - The rules: rules.md
      - Agents: agents.md
      - Playing and analysing: playing.md
  - Jobs:
      - Training: training.md
      - Evaluating for a paper: evaluation.md
      - Search and value functions: search.md
      - Training and search in JAX: jax.md
      - Language models: language-models.md
      - Porting from another environment: porting.md
      - Offline learning: offline.md
      - Your own agents: own-agents.md
      - Your own encoding and network: own.md
  - The right answer:
      - The exam: exam.md
      - Exact matches: exact.md
      - The solver: solver.md
  - Methods and figures:
      - Results: results.md
      - Performance: performance.md
      - Learning methods: methods.md
      - Statistics: statistics.md
  - Look-up:
      - Reference: reference.md
      - Glossary: glossary.md
      - File formats: formats.md
      - Changelog: changelog.md
      - Contributing: contributing.md
      - Architecture: architecture.md
