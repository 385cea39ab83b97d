from insights.site.main import main

if __name__ == "__main__":
    main()
