"""Hot loops for the CPU and for CUDA, and the choice of device."""
