"""Optimised CPU and GPU kernels for the operations in `fofe.nn.operations`."""
