module minicluster

go 1.21
