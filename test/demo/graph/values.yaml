image: example/db:1
