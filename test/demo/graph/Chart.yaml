apiVersion: v2
name: graph
description: A DB whose operator never lowers its partition
version: 1.0.0
