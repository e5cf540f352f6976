"""Trains the learned denoiser and upscaler of `velatura-rays`."""
