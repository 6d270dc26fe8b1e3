"""The untrusted side: loads a program and forwards its calls."""
