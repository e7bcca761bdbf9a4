"""ReFrame's settings for one machine with mpirun. A cluster has its own."""

site_configuration = {
    "systems": [
        {
            "name": "workstation",
            "hostnames": [".*"],
            "partitions": [
                {"name": "mpi", "scheduler": "local", "launcher": "mpirun", "environs": ["builtin"]}
            ],
        }
    ],
}
