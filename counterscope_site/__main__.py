from counterscope_site.cli import main

main()
