"""The dry matter of a pasture quadrat, by component, from one photograph.

Start at fitting.py. It checks the arguments, and has one of two methods (frozen.py or lora.py) fit an estimator of the
components. model.py wraps that estimator with the sums, the post-processing and the intervals.
"""
