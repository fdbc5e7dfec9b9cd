"""The n-gram posterior: for every n-gram that some candidate offers, the probability that a reference has it.

It learns from every n-gram of the dev set, where a tuner learns from one choice a segment. A candidate's expected
matches are the sum of its n-grams' probabilities.
"""
