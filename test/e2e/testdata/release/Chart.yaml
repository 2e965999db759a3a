apiVersion: v2
name: release
version: 0.1.0
