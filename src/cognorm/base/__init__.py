"""What every layer uses: errors and their wording, arrays, markers for cells, safe output."""
