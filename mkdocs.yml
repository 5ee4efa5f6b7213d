site_name: cuelearn
theme:
  name: readthedocs
  highlightjs: false
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            merge_init_into_class: true
            members: false
            docstring_options:
              warn_missing_types: false
nav:
  - index.md
  - Tutorials:
      - tutorials/python.md
      - tutorials/word-learning.md
      - tutorials/category-learning.md
      - tutorials/conditioning.md
      - tutorials/discriminative-learning.md
      - tutorials/discriminative-lexicon.md
  - Analyse a study:
      - how-to/raw-data.md
      - how-to/fitting.md
      - how-to/comparing.md
      - how-to/hierarchical.md
      - how-to/plots.md
      - how-to/from-r.md
  - Go further:
      - how-to/category-experiments.md
      - how-to/natural-corpus.md
      - how-to/large-corpus.md
      - how-to/classifier.md
      - how-to/own-model.md
      - how-to/cluster.md
  - Cookbook:
      - cookbook/two-groups.md
      - cookbook/shepard.md
      - cookbook/free-sorting.md
      - cookbook/inference.md
      - cookbook/classic-effects.md
      - cookbook/base-rates.md
      - cookbook/rivals.md
      - cookbook/lexical-decision.md
  - Coming from other packages:
      - coming-from/xslmodels.md
      - coming-from/catlearn.md
      - coming-from/calmr.md
      - coming-from/ndl.md
      - coming-from/judiling.md
  - Models and methods:
      - models/word-learning.md
      - models/category-learning.md
      - models/conditioning.md
      - models/discriminative-learning.md
      - models/discriminative-lexicon.md
      - models/fitting.md
      - models/hierarchical.md
  - Files and commands:
      - reference/files.md
      - reference/trials.md
      - reference/word-learning-data.md
      - reference/lexicon-data.md
      - reference/stored-weights.md
      - reference/datasets.md
      - reference/commands.md
  - API:
      - reference/cuelearn.md
      - reference/xsl.md
      - reference/category.md
      - reference/conditioning.md
      - reference/ndl.md
      - reference/ldl.md
      - reference/plot.md
  - performance.md
  - architecture.md
