#!/usr/bin/env python
"""`python manage.py X` is `counterscope X`."""

from counterscope_site.cli import main

if __name__ == "__main__":
    main()
