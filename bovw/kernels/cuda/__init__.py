"""An NVIDIA GPU as a device: CUDA source, compiled and launched through CuPy."""
