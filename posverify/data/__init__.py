"""Tables and Bayesian networks, as sources of marginals."""
