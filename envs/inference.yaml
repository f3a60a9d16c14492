# Fetching and running models. pip builds llama.cpp, so CMAKE_ARGS applies. The versions are those of constraints.txt.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - filelock==4.7.0
      - gguf==0.19.0
      - huggingface-hub==2.8.0
      - jinja2==3.1.6
      - llama-cpp-python==0.3.38
      - llguidance==1.9.1
      - ml-dtypes==0.7.0
      - numpy==2.4.6
      - openai==3.76.1
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - safetensors==0.8.0
