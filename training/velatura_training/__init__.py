"""Trains Velatura's built-in model, on a differentiable twin of the network."""
