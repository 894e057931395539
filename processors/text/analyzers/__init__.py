"""How each language's words become terms. A language is one module here, which names its ANALYZER."""
