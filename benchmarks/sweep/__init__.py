"""Every public call beside its nearest peer, on inputs that are drawn afresh."""
