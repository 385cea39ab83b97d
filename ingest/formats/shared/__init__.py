"""What the sources' packages share: how a source is declared, and the tools that readers are made with."""
