apiVersion: v2
name: orders
description: A database, and the RolloutCheck that makes its release wait for the pods
version: 1.0.0
