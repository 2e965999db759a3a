image: example/db:1
keepsPartition: true
