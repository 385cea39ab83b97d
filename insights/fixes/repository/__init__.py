"""Put fixes into a repository, and take them out. Only the command line uses this.

What was installed is known from marks in the files alone, so a colleague can undo it from another clone.
"""
