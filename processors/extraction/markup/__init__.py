"""Reviews in JSON-LD, microdata, RDFa and microformats."""
