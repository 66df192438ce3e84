module example.com/outsider

go 1.26.0
