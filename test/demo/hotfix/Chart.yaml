apiVersion: v2
name: hotfix
description: Takes over the example operator's StatefulSet to change its image
version: 0.1.0
