import os

# Before NumPy loads: idle threads spin, which would count as processor time.
os.environ |= {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
