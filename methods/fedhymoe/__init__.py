"""FedHyMoe: a hypernetwork makes each client's adapter from an embedding of its domain."""
