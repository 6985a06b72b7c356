"""What every method shares: the network, the likelihoods, the checks and the posterior."""

from bnn_tutorial._lazy import submodules

__getattr__ = submodules(__name__)
