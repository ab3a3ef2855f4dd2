//! Variograms against brute force and known models.
