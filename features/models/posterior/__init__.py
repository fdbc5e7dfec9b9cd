"""The n-gram posterior: for every n-gram of some candidate, the probability that a reference has it.

Zens & Ney (2006) take such posteriors from the decoder's scores. Here logistic regression learns them from every n-gram
of the dev set. A candidate's expected matches are the sum of its n-grams' probabilities, as in the linear BLEU of
Tromble et al. (2008). An *item* is the k-th occurrence of an n-gram, and a system *votes* for the items that it has.
"""
