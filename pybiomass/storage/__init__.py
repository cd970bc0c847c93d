"""What a model file holds.

The fields of each kind of model are named here and nowhere else, so that a class may rename its attributes without
touching the files that users have stored. Each module also brings its kind's older formats up to date.
"""
