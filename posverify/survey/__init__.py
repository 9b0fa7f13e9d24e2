"""The machinery of the census: listing small graphs, studying each, and running the jobs.

It is not named `census`, since importing it would then replace the function `posverify.census`.
"""
