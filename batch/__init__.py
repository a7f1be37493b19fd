"""Jobs from file to file, one or thousands. Private.

The process that runs a batch only plans it and records what is done. Its jobs run in workers, and hand each other
files in a private scratch folder.
"""
