"""Protocols: who holds which samples, and what is scored."""

from benchmark.protocols.in_domain import in_domain

PROTOCOLS = {"in-domain": in_domain}
