"""VTK casts rays through a shaded volume, and prints the renderer and frames a second.

Its argument is the number of timed frames."""

import sys
import time

import vtk

WARM_FRAMES = 3


def main() -> None:
    source = vtk.vtkRTAnalyticSource()
    source.SetWholeExtent(-64, 63, -64, 63, -64, 63)
    mapper = vtk.vtkGPUVolumeRayCastMapper()
    mapper.SetInputConnection(source.GetOutputPort())
    mapper.AutoAdjustSampleDistancesOff()

    colours, opacity = vtk.vtkColorTransferFunction(), vtk.vtkPiecewiseFunction()
    for value, colour, share in ((60, (0, 0, 1), 0), (160, (0, 1, 0), 0.01), (260, (1, 0, 0), 0.2)):
        colours.AddRGBPoint(value, *colour)
        opacity.AddPoint(value, share)
    volume = vtk.vtkVolume()
    volume.SetMapper(mapper)
    volume.GetProperty().SetColor(colours)
    volume.GetProperty().SetScalarOpacity(opacity)
    volume.GetProperty().SetInterpolationTypeToLinear()
    volume.GetProperty().ShadeOn()

    scene, window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
    scene.AddVolume(volume)
    window.AddRenderer(scene)
    window.SetSize(512, 512)
    times = []
    for _ in range(WARM_FRAMES + int(sys.argv[1])):
        window.Render()
        window.WaitForCompletion()
        scene.GetActiveCamera().Azimuth(7)
        times.append(time.monotonic())
    print(f"rate: {int(sys.argv[1]) / (times[-1] - times[WARM_FRAMES - 1])}")
    print("renderer:", window.ReportCapabilities().split("renderer string:")[1].split("\n")[0])


main()
