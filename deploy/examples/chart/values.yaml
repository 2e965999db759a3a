image: example/db:1
# Has the example operator never lower its partition, so that a change reaches no pod.
keepsPartition: false
