"""Speed and memory, as ratios beside a peer in one run. Run each as `python -m benchmarks.NAME`."""
