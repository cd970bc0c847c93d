"""The part of R's language that may stand inside a formula's term. It is parsed and evaluated here; no code is run.

| file | job |
|---|---|
| syntax.py | text to a tree, and back to text as R would print it |
| values.py | numbers, logical values and factors, and turning one into another |
| functions.py | the functions and operators that are allowed, and evaluating a tree |
| factors.py | those of them that make factors |
| learning.py | writing into a tree what it learns from the fitted rows, such as `mean(x)` |
| bases.py | the arithmetic of polynomials and splines |
"""
