# Every rule but those that fetch or run a model. The versions are those of constraints.txt.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - backports-zstd==1.9.0
      - beautifulsoup4==4.15.0
      - filelock==4.7.0
      - huggingface-hub==2.8.0
      - jinja2==3.1.6
      - jmespath==1.1.0
      - math-verify==0.9.0
      - matplotlib==3.11.2
      - nicknames==1.0.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-dateutil==4.0.0
      - pyyaml==6.0.5
      - rapidfuzz==4.0.1
      - rich==15.0.0
      - roman==5.2
      - scipy==1.17.1
      - text2num==3.1.0
