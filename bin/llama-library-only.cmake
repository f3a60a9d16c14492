# llama-cpp-python forces this option on, but never loads the library that it builds.
set(LLAMA_BUILD_COMMON OFF)
